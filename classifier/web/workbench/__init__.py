"""The workbench's pages, below `projects/{slug}/model/workbench/`."""
