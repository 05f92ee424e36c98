"""The job queue in the database, its supervisor, and the engines that run tasks."""
