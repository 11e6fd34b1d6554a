"""A form's readings, and the models that rank them."""
