"""The dashboard: pages drawn on the server from the service layer's replies."""
