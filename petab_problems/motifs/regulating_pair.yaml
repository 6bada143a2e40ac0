format_version: 1
parameter_file: regulating_pair_parameters.tsv
problems:
- condition_files:
  - conditions.tsv
  observable_files:
  - observables3.tsv
  measurement_files:
  - regulating_pair_measurements.tsv
  sbml_files:
  - regulating_pair.xml
