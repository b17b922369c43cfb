"""The playground, the lab, and the views and forms that open over them."""
