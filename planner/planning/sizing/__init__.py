"""The largest cluster that some limits allow."""
