"""What features share: the base page, the viewer, the answer form and the stylesheet."""
