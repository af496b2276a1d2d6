"""The workbench's routes, below `projects/{slug}/model/{question}/workbench/`."""
