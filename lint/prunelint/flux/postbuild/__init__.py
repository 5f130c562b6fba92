"""Post-build substitution of `${VARIABLES}`."""
