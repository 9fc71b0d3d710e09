"""Pages and exports. Whatever arrives here is already fit to show: pseudonyms are applied before."""

from molehunt.report.evaluation import evaluation_page

__all__ = ["evaluation_page"]
