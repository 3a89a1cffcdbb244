# Does a larger bonus change how much the highest dot counts? Participants are assigned to the groups in balance.
extends: efficient

groups:
  control: {}
  paid: {payment: {bonus_per_1000_points: 3}}
