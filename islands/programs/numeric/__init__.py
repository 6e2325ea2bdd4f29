"""Programs that compute numbers from their inputs. A decoder makes the decision from those."""
