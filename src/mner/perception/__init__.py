"""What a picture shows, whoever is named."""
