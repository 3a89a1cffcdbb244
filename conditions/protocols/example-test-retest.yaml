# Are w and B stable? The same short session twice, say a week apart.
extends: efficient

sessions:
  test: {}
  retest: {}
session_order: fixed
