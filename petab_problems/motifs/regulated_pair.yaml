format_version: 1
parameter_file: regulated_pair_parameters.tsv
problems:
- condition_files:
  - conditions.tsv
  observable_files:
  - observables3.tsv
  measurement_files:
  - regulated_pair_measurements.tsv
  sbml_files:
  - regulated_pair.xml
