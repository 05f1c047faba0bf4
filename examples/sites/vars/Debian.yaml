web_user: www-data
