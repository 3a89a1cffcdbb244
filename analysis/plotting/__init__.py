"""The style, layout and rendering that all figures and text tables share."""
