format_version: 1
parameter_file: bifan_parameters.tsv
problems:
- condition_files:
  - conditions.tsv
  observable_files:
  - observables4.tsv
  measurement_files:
  - bifan_measurements.tsv
  sbml_files:
  - bifan.xml
