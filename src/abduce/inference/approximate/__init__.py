"""Methods for models too big for exact work. Their results always say that they are estimates."""
