format_version: 1
parameter_file: biparallel_parameters.tsv
problems:
- condition_files:
  - conditions.tsv
  observable_files:
  - observables4.tsv
  measurement_files:
  - biparallel_measurements.tsv
  sbml_files:
  - biparallel.xml
