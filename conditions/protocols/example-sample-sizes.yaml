# Does reliance on the highest dot fade as the sample grows? The decision task alone, with three
# sample sizes, a smaller penalty and a nearer boundary.
extends: paper
tasks: [decision]

decision:
  n_points: [3, 12, 100]
  penalties: [0, -200]
  boundary_mm: 150
  trials_per_condition: 40
  blocks: 5
  shuffle_within: block
