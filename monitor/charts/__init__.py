"""The plotter and every chart, for the page, the report and notebooks."""
