"""Pure machine learning: no Django. Importing a module here never loads torch."""
