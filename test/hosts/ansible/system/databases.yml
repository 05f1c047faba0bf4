- hosts: all
  gather_facts: false
  tasks:
    - apt:
        {
          name: [mariadb-server, python3-pymysql, postgresql, python3-psycopg2],
          install_recommends: no,
        }
    - service: { name: "{{ item }}", state: started }
      loop: [mariadb, postgresql]

    - vars: { socket: /run/mysqld/mysqld.sock }
      block:
        - mysql_db:
            { name: [shop, "odd name"], encoding: utf8mb4, login_unix_socket: "{{ socket }}" }
        - mysql_user:
            name: "{{ item.name }}"
            host: "{{ item.host | default(omit) }}"
            password: it's \ secret
            priv: "{{ item.priv }}"
            login_unix_socket: "{{ socket }}"
          loop:
            - { name: shop, priv: "shop.*:ALL,GRANT" }
            - { name: copy, host: "%", priv: "*.*:REPLICATION SLAVE/shop.*:SELECT,INSERT" }
        - mysql_user: { name: "", host_all: yes, state: absent, login_unix_socket: "{{ socket }}" }
        - mysql_query:
            query: SELECT User AS name FROM mysql.user WHERE Host = %s
            positional_args: ["%"]
            login_unix_socket: "{{ socket }}"
          register: found
        - mysql_info: { filter: version, login_unix_socket: "{{ socket }}" }
          register: info
        - mysql_replication: { mode: getreplica, login_unix_socket: "{{ socket }}" }
          register: replica

    - become: yes
      become_user: postgres
      block:
        - postgresql_user:
            { name: shop, password: it's \ secret, role_attr_flags: "CREATEDB,NOINHERIT" }
        - postgresql_db:
            {
              name: shop,
              owner: shop,
              encoding: UTF-8,
              template: template0,
              lc_collate: C,
              lc_ctype: C,
            }
        - postgresql_user: { name: reports, db: shop, priv: CONNECT }
        - postgresql_privs: { db: shop, role: PUBLIC, type: database, priv: ALL, state: absent }
        - postgresql_privs:
            {
              db: shop,
              role: reports,
              type: schema,
              objs: public,
              privs: "USAGE,CREATE",
              grant_option: yes,
            }

    - copy:
        dest: /etc/results
        content: "{{ found.query_result }} {{ found.rowcount }} {{ info.version.major }} {{ info.version.full }} {{ replica.Is_Replica }}\n"
