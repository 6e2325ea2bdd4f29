"""The artificial ant, which follows a broken trail of food."""
