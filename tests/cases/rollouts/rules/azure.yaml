# What Azure offers. `azure` patches the stand-in's answers, which are in testbed/src/rollouts.rs.
- {azure: {}, finds: ""}

# The size.
- {azure: {}, change: {vm: {vmSize: Standard_X1}}, finds: error size-not-offered, says: has no size}
- {azure: {}, change: {vm: {vmSize: standard_d4s_v3}}, finds: error size-not-offered, says: which Azure calls Standard_D4s_v3}
- {azure: {size: {restrictions: [{type: Location, values: [westus2], reasonCode: NotAvailableForSubscription}]}}, finds: error size-not-offered, says: may not use}
- {azure: {}, change: {machine: {failureDomain: "3"}}, finds: error size-not-offered, says: in zone 3}
- {azure: {size: {restrictions: [{type: Zone, values: [westus2], restrictionInfo: {zones: ["2"]}}]}}, change: {machine: {failureDomain: "2"}}, finds: error size-not-offered, says: in zone 2}
- {azure: {size: {restrictions: [{type: Zone, values: [westus2], restrictionInfo: {zones: ["2"]}}]}}, change: {machine: {failureDomain: "1"}}, finds: ""}
- {azure: {size: {restrictions: [{type: Zone, values: [westus2], restrictionInfo: {zones: ["1", "2"]}}]}}, finds: ""}

# The quota. The workers are three machines of four cores, with a surge of one.
- {azure: {family: {limit: 11}}, finds: error quota-short, says: need 12 more cores}
- {azure: {location: {limit: 11}}, finds: error quota-short, says: the quota cores}
- {azure: {family: {limit: 15}}, finds: warning quota-short, says: rolling update needs 16}
- {azure: {family: {limit: 16}}, finds: ""}
- {azure: {family: {limit: 16}}, change: {deployment: {rollout: {strategy: {rollingUpdate: {maxSurge: 50%}}}}}, finds: warning quota-short, says: needs 20}
- {azure: {family: {currentValue: 95}}, finds: warning quota-short}
- {azure: {family: {limit: 4}}, change: {vm: {spotVMOptions: {}}}, finds: ""}
- {azure: {spot: {limit: 4}}, change: {vm: {spotVMOptions: {}}}, finds: error quota-short, says: lowPriorityCores}

# The image.
- {azure: {version: null}, finds: error image-unusable, says: has no image capi-ubun2-2404 1.34.3}
- {azure: {image: {properties: {architecture: Arm64}}}, finds: error image-unusable, says: for Arm64}
- {azure: {size: {capabilities: [{name: HyperVGenerations, value: V2}]}}, finds: error image-unusable, says: generation V1}
- {azure: {version: {properties: {publishingProfile: {targetRegions: [{name: East US}]}}}}, change: {vm: {image: {computeGallery: {subscriptionID: s, resourceGroup: g, gallery: ours, name: node, version: 1.0.0}}}}, finds: error image-unusable}
- {azure: {version: {properties: {publishingProfile: {targetRegions: [{name: West US 2}]}}}}, change: {vm: {image: {computeGallery: {subscriptionID: s, resourceGroup: g, gallery: ours, name: node, version: 1.0.0}}}}, finds: ""}
- {azure: {image: {properties: {plan: {publisher: p, product: o, name: s}}}}, change: {vm: {image: {marketplace: {publisher: p, offer: o, sku: s, version: latest}}}}, finds: error image-unusable, says: purchase plan}
- {azure: {image: {properties: {plan: {publisher: p, product: o, name: s}}}, terms: {properties: {accepted: false}}}, change: {vm: {image: {marketplace: {publisher: p, offer: o, sku: s, version: latest, thirdPartyImage: true}}}}, finds: error image-unusable, says: not accepted the terms}
- {azure: {image: {properties: {plan: {publisher: p, product: o, name: s}}}}, change: {vm: {image: {marketplace: {publisher: p, offer: o, sku: s, version: latest, thirdPartyImage: true}}}}, finds: ""}
- {azure: {image: {properties: {imageDeprecationStatus: {imageState: Deprecated}}}}, change: {vm: {image: {marketplace: {publisher: p, offer: o, sku: s, version: 1.0.0}}}}, finds: error image-unusable, says: no longer}
