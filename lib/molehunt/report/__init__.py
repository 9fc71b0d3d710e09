"""Pages, figures and exports."""
