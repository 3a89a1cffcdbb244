# Samples of five dots, chosen so that the highest and the lowest dot vary apart from each other. The file has no
# column for the penalty, so each sample is shown at both.
extends: paper
tasks: [decision]

decision:
  samples: example-hand-made.csv
  passes: 2
  blocks: 4
