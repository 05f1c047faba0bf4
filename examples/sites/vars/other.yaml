web_user: nginx
