# One nginx site, which serves a folder or passes requests on. Include it once for each site.
params:
  site: null
  server_names: ["{{ site }}"]
  document_root: /var/www/{{ site }}
  proxy_to: ""
  certificate: ""
  certificate_key: ""
  http_port: 80
  https_port: 443
  default_site: false
  extra_config: ""

steps:
  - name: check the site {{ site }}
    assert:
      that:
        - site is match("\\w[\\w.-]*\\Z") and site != "default"
        - words | map("string") | select("search", "[\\s;{}$#\"'\\\\]") | list == []
      message: >-
        site is a name such as example.com, other than "default", and of the other params only
        extra_config may hold spaces, quotes or any of ; { } $ # \
    vars:
      words: >-
        {{ [server_names, document_root, proxy_to, certificate, certificate_key, http_port,
        https_port] | flatten }}

  - name: check the certificate of {{ site }}
    assert:
      that: (certificate == "") == (certificate_key == "")
      message: give both certificate and certificate_key, or neither

  - name: folder of {{ site }}
    directory: { path: "{{ document_root }}" }
    when: proxy_to == ""

  - name: nginx
    package: { name: nginx }

  - validate: /usr/sbin/nginx -t
    notify: reload nginx
    steps:
      - name: no placeholder site
        link: { path: /etc/nginx/sites-enabled/default, state: absent }
        when: default_site | bool

      - name: settings of {{ site }}
        file:
          path: /etc/nginx/sites-available/{{ site }}
          content: |
            {% macro address(port, options="") %}
            {% set default = " default_server" if default_site | bool else "" %}
                listen {{ port }}{{ options }}{{ default }};
                listen [::]:{{ port }}{{ options }}{{ default }};
                server_name {{ [server_names] | flatten | join(" ") }};
                server_tokens off;
            {%- endmacro %}
            # Managed by tend.
            {% if certificate %}
            server {
            {{ address(http_port) }}
                return 301 https://$host{{ "" if https_port | int == 443 else ":" ~ https_port }}$request_uri;
            }

            server {
            {{ address(https_port, " ssl") }}
                ssl_certificate {{ certificate }};
                ssl_certificate_key {{ certificate_key }};
                ssl_protocols TLSv1.2 TLSv1.3;
            {% else %}
            server {
            {{ address(http_port) }}
            {% endif %}
                add_header X-Content-Type-Options nosniff always;

            {% if proxy_to %}
                location / {
                    proxy_pass {{ proxy_to }};
                    proxy_http_version 1.1;
                    proxy_set_header Host $host;
                    proxy_set_header X-Forwarded-For $remote_addr;
                    proxy_set_header X-Forwarded-Proto $scheme;
                }
            {% else %}
                root {{ document_root }};
                location ~ /\.(?!well-known/) {
                    return 404;
                }
            {% endif %}
            {% if extra_config %}

                {{ extra_config | trim | indent(4) }}
            {% endif %}
            }

      - name: "{{ site }} is enabled"
        link:
          path: /etc/nginx/sites-enabled/{{ site }}
          target: ../sites-available/{{ site }}

  - name: web server
    service: { name: nginx, running: true, enabled: true }

handlers:
  - name: reload nginx
    service: { name: nginx, action: reload }
