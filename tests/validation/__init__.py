"""Statistical checks of the ensembles. docs/validation.md describes them."""
