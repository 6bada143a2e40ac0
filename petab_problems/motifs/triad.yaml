format_version: 1
parameter_file: triad_parameters.tsv
problems:
- condition_files:
  - conditions.tsv
  observable_files:
  - observables3.tsv
  measurement_files:
  - triad_measurements.tsv
  sbml_files:
  - triad.xml
