format_version: 1
parameter_file: feedback3_parameters.tsv
problems:
- condition_files:
  - conditions.tsv
  observable_files:
  - observables3.tsv
  measurement_files:
  - feedback3_measurements.tsv
  sbml_files:
  - feedback3.xml
