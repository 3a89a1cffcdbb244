# Is it the highest dot that counts, or the one nearest the boundary? Here the boundary is below the start.
extends: efficient

decision:
  boundary_side: below
