// What `tend network describe` shows. The fields are explained in networks.proto.
export interface NetworkTables {
  name: string;
  cidr: string;
  serviceCidr: string;
  tunnel: string;
  mtu: number;
  freeSubnets: number;
  subnets: SubnetRow[];
  hosts: HostRow[];
  services: ServiceRow[];
}

export interface SubnetRow {
  subnet: string;
  node: string;
  gateway: string;
  workloads: number;
  capacity: number;
}

export interface HostRow {
  node: string;
  endpoint: string;
  publicKey: string;
  state: string;
  reason: string;
}

export interface ServiceRow {
  namespace: string;
  name: string;
  roundRobin: string[];
  closest: string[];
  instances: InstanceRow[];
}

export interface InstanceRow {
  number: number;
  addresses: string[];
  node: string;
  workloadAddress: string;
  ready: boolean;
  reason: string;
}
