# What both hosts start with. The web server and the repository are each host's own.
useradd --create-home --uid 4100 app
groupadd --gid 4200 staff2
mkdir -p /srv/t/{old/deep,dir,tree/sub,parts,hollow} /srv/web/pack/{bin,doc}
cd /srv/t
touch old/deep/f tree/plain tree/sub/run .hidden
chmod 700 tree/sub/run
echo target > target
ln -s target link
ln -s target link2
echo mine > kept
chmod 600 kept
echo private > private
chmod 600 private
printf 'a' > parts/10-a
printf 'b\n' > parts/20-b
printf 'c\n' > parts/30-c.off
printf '#Port 1\n#Port 2\nUse no\nUse maybe\nopts=-Xmx1g -v\n# BEGIN ANSIBLE MANAGED BLOCK\nold\n# END ANSIBLE MANAGED BLOCK\nMatch a\nMatch b\nlast' > conf
printf 'top = 1\n[a]\n;size = 1\n  name=x\nname = y\n\n# about b\n[b]\nk = 1\n\n[c]\nk = 1\nk = 2' > ini
cp ini ini2

cd /srv/web
echo tool > pack/bin/tool
echo read > pack/doc/README
ln -s /etc/hostname pack/out
chmod 4775 pack/bin/tool
chown -R 4100:4200 pack/doc
tar --mtime=@0 --sort=name -cf pack.tar pack
echo '{"version": "2.1"}' > info.json
sha256sum pack.tar info.json > SUMS
touch -d @1000000000 *
systemd-run --quiet --same-dir --unit=web python3 -m http.server --bind 127.0.0.1 8000

export GIT_{AUTHOR,COMMITTER}_{NAME=Tests,EMAIL=tests@example.com,DATE=2020-01-01T00:00:00Z}
git init --quiet --initial-branch=main /run/repository
cd /run/repository
echo one > f && git add f && git commit --quiet --message one && git tag v1.0
echo two > f && git commit --quiet --all --message two
git clone --quiet --bare . /run/repository.git
chown -R app /run/repository.git
git config --system --add safe.directory '*'
