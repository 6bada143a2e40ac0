format_version: 1
parameter_file: feedback4_parameters.tsv
problems:
- condition_files:
  - conditions.tsv
  observable_files:
  - observables4.tsv
  measurement_files:
  - feedback4_measurements.tsv
  sbml_files:
  - feedback4.xml
