"""What the tests share: settings, people as API clients, and a project to work in."""
