"""Tables, figures, the page template, and running notebooks."""
