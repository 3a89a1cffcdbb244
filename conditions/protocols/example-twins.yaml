# Twins of 30 dots, each shown twice. The two passes tell how much of a set point is noise.
extends: paper
tasks: [decision]

decision:
  n_points: [30]
  samples: twins
  trials_per_condition: 24
  passes: 2
  blocks: 3
