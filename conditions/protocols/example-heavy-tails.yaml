# Do people notice when the cloud has heavy tails? Everyone meets both populations, in balanced order.
extends: paper
tasks: [decision]

decision:
  trials_per_condition: 30
  blocks: 3

sessions:
  light: {}
  heavy: {population: {family: student_t, shape: 4}}
