format_version: 1
parameter_file: fan_parameters.tsv
problems:
- condition_files:
  - conditions.tsv
  observable_files:
  - observables3.tsv
  measurement_files:
  - fan_measurements.tsv
  sbml_files:
  - fan.xml
