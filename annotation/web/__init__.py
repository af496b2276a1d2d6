"""Pages. They only read: their forms write through the API. Signing in is the exception."""
