"""Pure machine learning: no Django. Only `linear` and `study` load scikit-learn."""
