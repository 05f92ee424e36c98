"""The pages: templates filled from the services, and a little JavaScript that calls the API."""
