"""Every product with its latest verdict, or one product's timeline."""

from evenhand.ui.parts import address
from evenhand.ui.views import products

if name := address.get("product"):
    products.opened(name)
else:
    products.listed()
