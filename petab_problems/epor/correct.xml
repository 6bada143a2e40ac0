<?xml version="1.0" encoding="UTF-8"?>
<sbml xmlns="http://www.sbml.org/sbml/level3/version2/core" level="3" version="2">
  <model id="epor" timeUnits="time_unit">
    <listOfUnitDefinitions>
      <unitDefinition id="time_unit">
        <listOfUnits>
          <unit kind="second" exponent="1" scale="0" multiplier="60"/>
        </listOfUnits>
      </unitDefinition>
    </listOfUnitDefinitions>
    <listOfCompartments>
      <compartment id="cell" spatialDimensions="3" size="1" constant="true"/>
    </listOfCompartments>
    <listOfSpecies>
      <species id="Epo" compartment="cell" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="EpoR" compartment="cell" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="Epo_EpoR" compartment="cell" initialConcentration="0" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="Epo_EpoR_inside" compartment="cell" initialConcentration="0" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="degraded_inside" compartment="cell" initialConcentration="0" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="degraded_outside" compartment="cell" initialConcentration="0" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
    </listOfSpecies>
    <listOfParameters>
      <parameter id="Epo_0" value="1347.49" constant="true"/>
      <parameter id="Bmax" value="496.154" constant="true"/>
      <parameter id="k_on" value="0.000112315" constant="true"/>
      <parameter id="k_off" value="0.0806861" constant="true"/>
      <parameter id="k_turnover" value="0.0160125" constant="true"/>
      <parameter id="k_uptake" value="0.0554601" constant="true"/>
      <parameter id="k_recycling" value="0.000578004" constant="true"/>
      <parameter id="k_decay_inside" value="0.00127266" constant="true"/>
      <parameter id="k_decay_outside" value="0.0119882" constant="true"/>
    </listOfParameters>
    <listOfInitialAssignments>
      <initialAssignment symbol="Epo">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <ci> Epo_0 </ci>
        </math>
      </initialAssignment>
      <initialAssignment symbol="EpoR">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <ci> Bmax </ci>
        </math>
      </initialAssignment>
    </listOfInitialAssignments>
    <listOfReactions>
      <reaction id="binding" reversible="false">
        <listOfReactants>
          <speciesReference species="Epo" stoichiometry="1" constant="true"/>
          <speciesReference species="EpoR" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="Epo_EpoR" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_on </ci>
              <ci> Epo </ci>
              <ci> EpoR </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="unbinding" reversible="false">
        <listOfReactants>
          <speciesReference species="Epo_EpoR" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="Epo" stoichiometry="1" constant="true"/>
          <speciesReference species="EpoR" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_off </ci>
              <ci> Epo_EpoR </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="receptor_delivery" reversible="false">
        <listOfProducts>
          <speciesReference species="EpoR" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_turnover </ci>
              <ci> Bmax </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="receptor_removal" reversible="false">
        <listOfReactants>
          <speciesReference species="EpoR" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_turnover </ci>
              <ci> EpoR </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="uptake" reversible="false">
        <listOfReactants>
          <speciesReference species="Epo_EpoR" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="Epo_EpoR_inside" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_uptake </ci>
              <ci> Epo_EpoR </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="recycling" reversible="false">
        <listOfReactants>
          <speciesReference species="Epo_EpoR_inside" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="Epo" stoichiometry="1" constant="true"/>
          <speciesReference species="EpoR" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_recycling </ci>
              <ci> Epo_EpoR_inside </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="decay_inside" reversible="false">
        <listOfReactants>
          <speciesReference species="Epo_EpoR_inside" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="degraded_inside" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_decay_inside </ci>
              <ci> Epo_EpoR_inside </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="decay_outside" reversible="false">
        <listOfReactants>
          <speciesReference species="Epo_EpoR_inside" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="degraded_outside" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_decay_outside </ci>
              <ci> Epo_EpoR_inside </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
    </listOfReactions>
  </model>
</sbml>
