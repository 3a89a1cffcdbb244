# The paper's decision task in under half the trials. Twins, which have the same mean and SD but a different
# highest dot, say more about that dot's weight than samples drawn at random do.
extends: paper
tasks: [decision]

decision:
  samples: twins
  twin_candidates: 500
  trials_per_condition: 24
  blocks: 3
  shuffle_within: block
