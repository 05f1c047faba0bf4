# A third Runtime, by the manual's interface. A function is a sub that is given the path.
use strict;
use Digest::SHA qw(sha256_hex);
use IO::Socket::INET;
use JSON::PP;

my $key = delete $ENV{TEND_KEY};
my ($function, $is_taken);
chdir $ENV{TEND_SCRATCH} or die $!;

sub put {
  my ($name, $content) = @_;
  open my $file, ">:raw", $name or die $!;
  print $file $content;
}

sub specialise {
  my ($line, $artifact) = split /\n/, shift, 2;
  my $terms = decode_json($line);
  put("key", pack "H*", "302a300506032b6570032100$ENV{TEND_SIGNER}");
  put("signature", pack "H*", $terms->{signature});
  put("message", "tend artifact 1\n" . sha256_hex($artifact));
  `openssl pkeyutl -verify -pubin -keyform DER -inkey key -rawin -in message -sigfile signature`;
  return 403 if $?;
  return 409 if $is_taken++;
  %ENV = (%ENV, %{ $terms->{env} });
  put("artifact", $artifact);
  $function = system("tar", "-xf", "artifact") == 0 && do "./main.pl";
  return $function ? 204 : 500;
}

my $server = IO::Socket::INET->new(LocalAddr => "$ENV{HOST}:$ENV{PORT}", Listen => 64, ReuseAddr => 1);
while (my $client = $server->accept) {
  my $head = do { local $/ = "\r\n\r\n"; <$client> };
  my ($method, $path) = split / /, $head;
  my %fields = map { /^(.+?): (.*)/ ? (lc $1, $2) : () } split /\r\n/, $head;
  read $client, my $body, $fields{"content-length"} // 0;

  my ($status, $text) = (503, "");
  if (exists $fields{"tend-key"}) {
    $status = $fields{"tend-key"} ne $key ? 403 : $method eq "GET" ? 204 : specialise($body);
  } elsif ($function) {
    ($status, $text) = (200, $function->($path));
  }
  print $client "HTTP/1.1 $status -\r\nconnection: close\r\n\r\n$text";
}
