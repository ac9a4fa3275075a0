from django import template

from tasks.live import obstacle_to_driving

register = template.Library()
register.filter("obstacle_to_driving", obstacle_to_driving)
