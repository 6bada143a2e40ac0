format_version: 1
parameter_file: simplified_parameters.tsv
problems:
- condition_files:
  - conditions.tsv
  observable_files:
  - observables.tsv
  measurement_files:
  - measurements.tsv
  sbml_files:
  - hog.xml
