"""All of the classifier's writes and queries. Only `training` loads a learner."""
