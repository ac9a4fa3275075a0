import os

from django.core.wsgi import get_wsgi_application

from tasks.home import prepare_home

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "worldmaps.settings")
prepare_home()
application = get_wsgi_application()
