format_version: 1
parameter_file: design_full_parameters.tsv
problems:
- condition_files:
  - conditions.tsv
  observable_files:
  - design_observables.tsv
  measurement_files:
  - design_measurements.tsv
  sbml_files:
  - hog.xml
